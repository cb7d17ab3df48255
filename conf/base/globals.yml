# Each environment keeps its datasets apart.
data_root: data
