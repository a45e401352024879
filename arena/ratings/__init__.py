"""The mathematics of ratings: arrays in, numbers out, and no knowledge of games or storage."""
