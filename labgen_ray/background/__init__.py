"""The four steps of LaBGen-P (motion, window, selection, median) and the methods made of them."""
