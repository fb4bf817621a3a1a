"""The protocol of the official Kaggle client, over the same actions and reads."""
