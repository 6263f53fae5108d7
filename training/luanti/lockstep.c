/* Preloaded into Luanti, this makes it wait after each frame, and lets 50 ms of the game's time pass between two.
 *
 * In place of showing a frame, it writes the pixels to FRAMES, and reads the next tick's input from INPUTS.
 * Those two environment variables hold file descriptors. WIDTH and HEIGHT are given to the compiler.
 * The few functions of X11 and OpenGL are declared here, so that no package of headers is needed.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef unsigned long Id;
int XAutoRepeatOff(void *display);
unsigned char XKeysymToKeycode(void *display, Id symbol);
Id XDefaultRootWindow(void *display);
int XSetInputFocus(void *display, Id window, int revert_to, Id time);
int XSync(void *display, int discard);
int XTestFakeButtonEvent(void *display, unsigned button, int down, Id delay);
int XTestFakeKeyEvent(void *display, unsigned key, int down, Id delay);
void glReadPixels(int x, int y, int width, int height, unsigned format, unsigned type, void *pixels);

enum { GL_BGRA = 0x80E1, GL_UNSIGNED_BYTE = 0x1401, MOUSE_BUTTONS = 3, TICK_NS = 50000000, SECOND_NS = 1000000000 };

static int mouse_right, mouse_down;
/* Only the thread that draws has the game's time. The network's threads keep the real one. */
static __thread long long game_ns;

int clock_gettime(clockid_t clock, struct timespec *time) {
    static int (*real)(clockid_t, struct timespec *);
    if (game_ns && clock == CLOCK_MONOTONIC_RAW) {
        *time = (struct timespec){game_ns / SECOND_NS, game_ns % SECOND_NS};
        return 0;
    }
    if (!real) real = dlsym(RTLD_NEXT, "clock_gettime");
    return real(clock, time);
}

/* The game turns by the pointer's distance from the centre. A real pointer would stop at the screen's edge. */
int XQueryPointer(void *display, Id window, Id *root, Id *child, int *root_x, int *root_y, int *x, int *y, unsigned *keys) {
    *x = *root_x = WIDTH / 2 + mouse_right;
    *y = *root_y = HEIGHT / 2 + mouse_down;
    *root = *child = *keys = 0;
    return 1;
}

/* There is no window manager, and the game takes no input until its window has the focus. */
static void focus(void *display) {
    typeof(&XQueryPointer) real = dlsym(RTLD_NEXT, "XQueryPointer");
    Id root, window;
    int unused;
    real(display, XDefaultRootWindow(display), &root, &window, &unused, &unused, &unused, &unused, (unsigned *)&unused);
    XSetInputFocus(display, window, 0, 0);
    XAutoRepeatOff(display);
}

void glXSwapBuffers(void *display, Id drawable) {
    static FILE *frames, *inputs;
    static unsigned char pixels[WIDTH * HEIGHT * 4];
    if (!frames) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC_RAW, &now);
        game_ns = (long long)now.tv_sec * SECOND_NS + now.tv_nsec;
        frames = fdopen(atoi(getenv("FRAMES")), "w");
        inputs = fdopen(atoi(getenv("INPUTS")), "r");
        focus(display);
    }
    glReadPixels(0, 0, WIDTH, HEIGHT, GL_BGRA, GL_UNSIGNED_BYTE, pixels);
    fwrite(pixels, sizeof pixels, 1, frames);
    fflush(frames);

    /* An input is the mouse's movement, the number of changes, and for each a button or key symbol and whether it is down. */
    int changes, control, down;
    if (fscanf(inputs, "%d %d %d", &mouse_right, &mouse_down, &changes) != 3) _exit(0);
    for (int done = 0; done < changes && fscanf(inputs, "%d %d", &control, &down) == 2; done++) {
        if (control <= MOUSE_BUTTONS) XTestFakeButtonEvent(display, control, down, 0);
        else XTestFakeKeyEvent(display, XKeysymToKeycode(display, control), down, 0);
    }
    if (changes) XSync(display, 0);
    game_ns += TICK_NS;
}
