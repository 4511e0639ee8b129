"""From texts and their metadata to a design: the groups, the strata and the units."""
