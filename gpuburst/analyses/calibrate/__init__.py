"""How each test behaves on a corpus when nothing differs."""
