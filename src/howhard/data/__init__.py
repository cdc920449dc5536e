"""Items, responses, scales, their readers, and run folders."""
