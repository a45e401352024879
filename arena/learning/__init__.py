"""Training: the only part of Arena that imports TensorFlow, and only in modules that need it."""

import os

# TensorFlow and Keras read these when they are first imported.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"
