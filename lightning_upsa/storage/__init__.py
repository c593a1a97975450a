"""Read and write what is kept on disk: run directories, corpora, and users' tables and documents."""
