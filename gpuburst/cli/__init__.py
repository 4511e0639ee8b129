"""Arguments and messages, with no logic of its own."""
