"""From labelled pages to a classifier: folds, tuning and cross-validation."""
