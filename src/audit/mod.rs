//! Mutation testing: would the cases notice a wrong kernel?
