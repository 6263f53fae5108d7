"""From the bytes of an action log to actions, events and inventories."""
