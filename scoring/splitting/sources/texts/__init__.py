"""Tagged sentences, questions, aligned lines and judgements of relevance."""
