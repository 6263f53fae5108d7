"""Say what a tokenizer's codes are worth. The command line, the gate, the card and the report all use these words."""

from ...schemas.corpus import TokenScores
from ...schemas.tokenizer import TokenizerInfo

# With fewer held-out trunks than this, a gain says nothing.
ENOUGH_TRUNKS = 8


def gain_of(loss: float, loss_shuffled_codes: float) -> float:
    """Return by what share the loss with a trunk's own code is below that with another trunk's."""
    return round(1 - loss / loss_shuffled_codes, 4) if loss_shuffled_codes else 0.0


def token_scores(info: TokenizerInfo) -> TokenScores:
    scores = info.scores
    is_held_out = scores.scored_on != info.trained_on
    is_enough = scores.trunks is None or scores.trunks >= ENOUGH_TRUNKS
    gain = gain_of(scores.loss_last, scores.loss_shuffled_codes) if is_held_out and is_enough else None
    return TokenScores(gain, scores.trunks if is_held_out else 0, scores.codes_used if is_held_out else None)


def worth_of_tokens(scores: TokenScores) -> str:
    gain, trunks, codes = scores.gain, scores.held_out_trunks, scores.codes_used
    if gain is None:
        return f"The tokens' gain is not known: it takes {ENOUGH_TRUNKS} held-out trunks, and there were {trunks}."
    play = "held-out play" if trunks is None else f"{trunks:,} held-out trunks"
    used = "" if codes is None else f", which use {codes:,} {'code' if codes == 1 else 'codes'}"
    return (
        f"On {play}{used}, the tokens gain {round(100 * gain)}%: "
        "so much lower is the loss on the actions with a trunk's own code than with another's."
    )
