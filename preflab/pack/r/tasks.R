# ---- Choice tasks -------------------------------------------------------------------------------

ALTERNATIVE <- "(alternative)"  # a column added here: each option's name, or else its place
ADDED_OPT_OUT <- "(opt-out)"  # its value for an opt-out that has no rows in the data

place_in <- function(group) ave(seq_along(group), group, FUN = seq_along)
count_in <- function(flags, group) ave(as.numeric(flags), group, FUN = sum)

with_alternative <- function(data, alternative) {
  list(
    names = c(ALTERNATIVE, data$names),
    level = cbind(as.character(alternative), data$level),
    number = cbind(NA, data$number)
  )
}

# Without a column for the task, a person's rows are taken in turn, `rows_per_task` at a time.
task_of <- function(data, person, model) {
  if (!is.null(model$task)) return(serial(person, level(data, model$task)))
  sizes <- model$rows_per_task
  if (length(sizes) == 1) sizes <- rep(sizes, length(person) / sizes)
  in_turn <- order(number(data, model$respondent))
  rep(seq_along(sizes), sizes)[order(in_turn)]
}

# 1 for the option picked, 0 for the others, NA for no answer.
picks <- function(data, task, model) {
  if (!is.null(model$best)) return(number(data, model$best))
  answer <- level(data, model$chosen)
  if (!is.null(model$chosen_level)) return(as.numeric(answer == model$chosen_level))
  if (!isTRUE(model$chosen_names_option)) return(number(data, model$chosen))
  # The picked option's name stands on every row of its task, or on one with the rest 0 or empty.
  given <- order(is.na(answer), answer == "0")
  named <- answer[given][match(task, task[given])]
  as.numeric(tolower(named) == tolower(level(data, ALTERNATIVE)))
}

# One task's ranks as 1, 2, 3, and NA from the first tie on. Where some options were not ranked, a
# gap ends the ranking too.
usable_ranks <- function(given, model) {
  given[given %in% 0] <- NA
  if (all(is.na(given))) return(given)
  if (isTRUE(model$highest_rank_is_best)) given <- max(given, na.rm = TRUE) + 1 - given
  place <- rank(given, na.last = "keep", ties.method = "min")
  unclear <- given %in% given[duplicated(given)] | (anyNA(given) & given != place)
  replace(place, which(place > min(place[unclear] - 1, model$top_ranks, Inf, na.rm = TRUE)), NA)
}

# On each row, whether the task's forced pick would be taken: 1, 0 or NA.
would_take <- function(data, task, best, model) {
  answer <- number(data, model$follow_up)
  filling <- all(answer[!best] %in% c(0, NA)) && any(answer[!best] %in% 0) && any(!is.na(answer[best]))
  if (!is.null(model$level_for_taking)) {
    answer <- as.numeric(level(data, model$follow_up) == model$level_for_taking)
  }
  if (filling) answer[!best] <- NA
  given <- order(is.na(answer), !best)
  answer[given][match(task, task[given])]
}

# A further row, with no attributes, for the tasks of the rows `beside`.
with_opt_outs <- function(tasks, beside, model) {
  rows <- c(seq_along(tasks$task), beside)
  added <- seq_along(rows) > length(tasks$task)
  data <- take(tasks$data, rows)
  empty <- -position(data, c(ALTERNATIVE, model$person_variables))
  data$level[added, empty] <- NA
  data$number[added, empty] <- NA
  data$level[added, position(data, ALTERNATIVE)] <- ADDED_OPT_OUT
  list(data = data, people = tasks$people, person = tasks$person[rows], task = tasks$task[rows],
       best = tasks$best[rows] & !added, added = added, taken = tasks$taken[rows])
}

# A task of one row becomes two. Saying no is an opt-out; of a difference, each option gets what
# it has more of.
as_two_options <- function(data, model) {
  second <- rep(c(FALSE, TRUE), row_count(data))
  data <- take(data, rep(seq_len(row_count(data)), each = 2))
  data$level[, position(data, ALTERNATIVE)] <- as.character(1 + second)
  j <- position(data, model$differences)
  data$number[, j] <- pmax(data$number[, j] * ifelse(second, -1, 1), 0)
  data
}

# Empty cells become a level, or else mark their task as incomplete. An opt-out stays as it is, and
# so does an attribute that an alternative never has.
read_empty_cells <- function(data, task, offered, empty) {
  missing <- function(name) is.na(level(data, name))
  marked <- if (!is.null(empty$opt_out)) number(data, empty$opt_out) %in% 1
  blank <- Reduce(`&`, lapply(empty$attributes, missing))
  real <- offered & !(if (is.null(marked)) blank else marked)
  lacks <- function(name, group) missing(name) & real & count_in(real & !missing(name), group) > 0
  option <- serial(level(data, ALTERNATIVE))
  for (own in empty$as_level) {
    data$level[lacks(own$column, option), position(data, own$column)] <- own$level
  }
  stray <- Reduce(`|`, lapply(empty$attributes, function(name) lacks(name, option) & lacks(name, task)))
  list(data = data, incomplete = isTRUE(empty$leave_out) & count_in(stray & !blank, task) > 0)
}

# The rows that are analysed, with each one's person and task and whether it was best or worst.
read_tasks <- function(data, model) {
  person <- person_of(data, model$respondent)
  task <- task_of(data, person, model)
  data <- fill_in(data, person, c(model$person_variables, model$weights, model$counts))
  if (!is.null(model$item_prefix)) {  # a level that two attributes share is two items
    named <- paste0(level(data, model$item_prefix), ": ", level(data, model$item))
    data$level[, position(data, model$item)] <- named
  }
  data <- with_alternative(
    data, if (is.null(model$alternative)) place_in(task) else level(data, model$alternative)
  )
  for (own in model$shown_only_for) {  # attributes that the file repeats on a task's other rows
    elsewhere <- !level(data, ALTERNATIVE) %in% own$alternatives
    data$level[elsewhere, position(data, own$column)] <- NA
    data$number[elsewhere, position(data, own$column)] <- NA
  }
  if (is.null(model$ranks)) {
    pick <- picks(data, task, model)
  } else {
    given <- ifelse(number_or_one(data, model$available) == 1, number(data, model$ranks), -1)
    pick <- ave(given, task, FUN = function(own) {
      replace(own * NA, !own %in% -1, usable_ranks(own[!own %in% -1], model))
    })
  }
  if (isTRUE(model$one_row_per_task)) {
    data <- as_two_options(data, model)
    pick <- c(rbind(pick, 1 - pick))
    person <- rep(person, each = 2)
    task <- rep(task, each = 2)
  }
  best <- pick %in% 1
  worst <- if (is.null(model$worst)) pick %in% -1 else abs(number(data, model$worst)) %in% 1

  offered <- number_or_one(data, model$available) == 1
  if (isTRUE(model$places_among_offered)) {
    data$level[offered, position(data, ALTERNATIVE)] <- place_in(task[offered])
  }
  described <- rowSums(is.na(data$level[, position(data, model$person_variables), drop = FALSE])) == 0
  taken <- if (!is.null(model$follow_up)) {
    replace(rep(NA, length(task)), offered, would_take(take(data, offered), task[offered], best[offered], model))
  }
  neither <- isTRUE(model$unmarked_is_opt_out)
  has_opt_out <- if (is.null(taken)) rep(neither, length(task)) else !is.na(taken)
  answered <- count_in(if (neither) !is.na(pick) else best | worst, task) > 0
  kept <- offered & described & has_weight(data, model) & answered &
    count_in(offered, task) + has_opt_out > 1
  if (!is.null(model$empty_cells)) {
    read <- read_empty_cells(data, task, offered, model$empty_cells)
    data <- read$data
    kept <- kept & !read$incomplete
  }
  if (!is.null(model$check_tasks)) {  # repeats, dominance tests and hold-outs
    kept <- kept & count_in(rows_where(data, model$check_tasks), task) == 0
  }
  data <- take(data, kept)
  person <- serial(person[kept])
  tasks <- list(
    data = data, people = take(data, !duplicated(person)),
    person = person, task = serial(task[kept]), best = best[kept], worst = worst[kept],
    ranks = if (!is.null(model$ranks)) pick[kept], taken = taken[kept]
  )
  if (!any(has_opt_out)) return(tasks)
  tasks <- with_opt_outs(tasks, which(has_opt_out[kept] & !duplicated(tasks$task)), model)
  if (neither) {
    tasks$best <- tasks$best | (tasks$added & count_in(tasks$best, tasks$task) == 0)
  } else {  # someone who declines ranks the opt-out first, and their forced pick second
    declined <- tasks$taken %in% 0
    tasks$ranks <- ifelse(tasks$best, 1 + declined, ifelse(tasks$added & declined, 1, NA))
  }
  tasks
}
