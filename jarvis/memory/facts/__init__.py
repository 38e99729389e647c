"""Facts: the user's own words about themselves, found and kept up to date by code alone."""
