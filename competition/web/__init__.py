"""The pages: parse, call an action or a read, render."""
