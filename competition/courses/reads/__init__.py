"""The data of a course's pages, and the previews of an upload and of a move."""
