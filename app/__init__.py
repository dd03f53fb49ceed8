"""pagekin: classify pages by their nearest labelled kin."""
