"""What every layer shares: errors, events, messages and progress."""
