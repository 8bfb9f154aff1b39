"""Domain logic: lexicons, alignment, datasets, models and scores, as plain functions over tables."""
