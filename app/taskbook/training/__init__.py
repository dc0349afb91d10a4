"""From a dataset to a bundle and its report. The only user of torch; knows no database."""
