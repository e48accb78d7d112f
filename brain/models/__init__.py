"""Language models, embedders and the reranker, and their files."""
