# ---- The Rasch partial credit and rating scale models -------------------------------------------

# The likelihood of the answers given each person's raw score (Andersen 1972; Masters 1982):
#   log L = sum_n [ sum_i log e_i(x_ni) - log gamma_n(raw score) ],  e_i(x) = exp(-sum of x thresholds)
# gamma is the elementary symmetric function of the items that the person answered. A threshold is
# its item's location plus a step; in the rating scale model, items share their steps.
rasch <- function(data, model) {
  if (!is.null(model$rows)) data <- take(data, model$rows)  # one occasion for each person
  list(log_likelihood = function(estimates, fit) {
    scored <- function(item) {
      if (is.null(item$members)) item$scores[match(level(data, item$column), item$answers)]
      else item$scores[rowSums(sapply(item$members, scored)) + 1]  # a subtest adds items up
    }
    x <- sapply(fit$items, function(item) {
      score <- scored(item)
      replace(score, !rows_where(data, item$only), NA)  # an item may be split by group
    })
    raw <- rowSums(x, na.rm = TRUE)
    pattern <- do.call(serial, as.data.frame(is.na(x)))
    answered <- !is.na(x[!duplicated(pattern), , drop = FALSE])
    gamma <- matrix(1, nrow(answered))  # a row for each pattern, a column for each raw score
    total <- 0
    for (i in seq_along(fit$items)) {
      log_e <- -cumsum(c(0, estimates$locations[i] + estimates$steps[[fit$items[[i]]$steps]]))
      longer <- matrix(0, nrow(gamma), ncol(gamma) + length(log_e) - 1)
      for (score in seq_along(log_e)) {
        to <- seq_len(ncol(gamma)) + score - 1
        longer[, to] <- longer[, to] + gamma * ifelse(answered[, i], exp(log_e[score]), score == 1)
      }
      size <- rowSums(longer)  # divided out, so that a long questionnaire cannot overflow
      gamma <- longer / size
      total <- total + sum(log_e[x[, i] + 1], na.rm = TRUE) - sum(log(size)[pattern])
    }
    total - sum(log(gamma[cbind(pattern, raw + 1)]))
  })
}
