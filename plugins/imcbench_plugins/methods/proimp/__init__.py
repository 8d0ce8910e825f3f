"""ProImp: incomplete multi-view clustering via prototype-based imputation."""
