"""Files with a class folder, a row of a table or a mask picture each."""
