"""Knowledge of English that needs no corpus: safe rewrites, and rules that tell whether another rewrite is safe."""
