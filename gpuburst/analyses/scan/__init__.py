"""Where an event is surprisingly frequent or rare."""
