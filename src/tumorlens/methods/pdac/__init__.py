"""Classical and basal-like subtypes of pancreatic ductal adenocarcinoma."""
