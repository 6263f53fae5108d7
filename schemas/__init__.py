"""Records, Arrow schemas, settings and the action space. No I/O."""
