"""From a method's signals to labels: the blend, calibration and thresholds."""
