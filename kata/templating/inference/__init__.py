"""From recorded occurrences to a template: which values are fixed, which flow, which vary."""
