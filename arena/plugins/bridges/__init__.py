"""Bridges to OpenSpiel, PettingZoo and Gymnasium. Each library is an optional extra."""
