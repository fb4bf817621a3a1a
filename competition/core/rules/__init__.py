"""The rules of a competition: what is allowed, when, and what counts. They never write or queue."""
