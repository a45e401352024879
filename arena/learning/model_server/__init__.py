"""SavedModels, and a server that answers TensorFlow Serving's calls with them."""
