"""The parts of which every PrefLab workbook is made: safe cells, tables and charts."""
