# ---- Latent class analysis ----------------------------------------------------------------------

# log L = sum_n w_n log sum_q P(class q) prod_i P(answer to item i | class q)
# `answers` has a column for each item. An item that was not answered drops out of the product.
# A measurement gives its normal density. A single row of SDs serves all the classes.
answer_classes <- function(answers, people, model) {
  category <- vapply(seq_along(model$items), function(i) {
    match(answers[, i], model$items[[i]]$categories)
  }, integer(nrow(answers)))
  values <- vapply(model$measurements, function(name) number(people, name), numeric(nrow(answers)))
  covariates <- covariate_matrix(people, model$covariates)
  known <- rowSums(!is.na(answers)) + rowSums(!is.na(values))
  kept <- known > 0 & !is.na(rowSums(covariates)) & has_weight(people, model)
  stopifnot(all(is.na(category[kept, ]) == is.na(answers[kept, ])))
  weight <- person_weights(take(people, kept), model)
  list(log_likelihood = function(estimates, fit) {
    logs <- log_shares(covariates[kept, , drop = FALSE], estimates$membership)
    for (i in seq_along(model$items)) {
      chances <- abs(estimates$probabilities[[i]])  # a row for each class
      own <- t(log(chances / rowSums(chances)))[category[kept, i], , drop = FALSE]
      logs <- logs + replace(own, is.na(own), 0)
    }
    for (v in seq_along(model$measurements)) for (q in seq_len(ncol(logs))) {
      sd <- estimates$sds[min(q, nrow(estimates$sds)), v]
      own <- dnorm(values[kept, v], estimates$means[q, v], sd, log = TRUE)
      logs[, q] <- logs[, q] + replace(own, is.na(own), 0)
    }
    sum(weight * log_row_sums(logs))
  })
}

latent_class_analysis <- function(data, model) {
  if (!is.null(model$rows)) data <- take(data, model$rows)  # one occasion for each person
  person <- person_of(data, model$respondent)
  people <- take(fill_in(data, person, data$names), !duplicated(person))
  answers <- vapply(model$items, function(item) level(people, item$name), character(max(person)))
  answer_classes(answers, people, model)
}
