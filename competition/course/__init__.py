"""What a course adds to a competition: class lists in, gradebooks and archives out."""
