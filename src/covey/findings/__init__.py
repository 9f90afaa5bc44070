"""From a table to segments and dimensions. Data only: nothing here draws."""
