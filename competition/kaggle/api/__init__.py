"""Kaggle's calls, under Kaggle's names and with its fields."""
