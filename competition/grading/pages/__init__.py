"""The staff's gradebook with the scheme editor, and the pages for one student's points."""
