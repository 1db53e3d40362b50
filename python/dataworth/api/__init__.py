"""The public functions: they check arguments, turn names into objects, and call the layers below."""
