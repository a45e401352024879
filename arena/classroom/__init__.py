"""Tournaments for a class: the roster, the gradebook and each student's feedback."""
