"""The texts that a study of words runs on: from a store or from memory, chosen and grouped."""
