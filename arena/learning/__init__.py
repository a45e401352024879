"""Training: the only part of Arena that imports TensorFlow, and only in modules that need it."""
