"""Training and prediction: the only code that imports torch or Ultralytics."""
