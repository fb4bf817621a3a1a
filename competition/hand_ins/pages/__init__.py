"""The pages for handing in, and the staff's pages for marking."""
