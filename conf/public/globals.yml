data_root: data/public
