"""A result as HTML: a page that works offline, or a glance for a notebook."""
