//! Exact numbers, formulas, problems, evidence and their obligations.
