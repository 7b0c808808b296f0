"""From text to integers: the tokenizer, the corpus and file readers."""
