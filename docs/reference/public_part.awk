# Shows Doxygen a header as users should see it. Each line keeps its number.

# The plain comment at the top is about the whole file.
FNR == 2 { print "/// \\file"; at_top = 1; next }
at_top && /^\/\// { print "/" $0; next }
{ at_top = 0 }

# Internal namespaces and specialisations are left out. A namespace of one line ends with no comment.
/^namespace (.*::)?detail [{]/ { detail_since = FNR }
/^template <>$/ && !detail_since { in_specialisation = 1 }
detail_since || in_specialisation {
  if (/^[}]  \/\/ namespace (.*::)?detail$/ || (/^[}]$/ && FNR == detail_since + 2)) detail_since = 0
  if (/^[^ ].*;$/) in_specialisation = 0
  print ""
  next
}

# Doxygen 1.9 may match a member's definition to the wrong class. The declaration says it all.
/^[a-z][^(]* [A-Za-z_:<>]+::[a-z_]+[(].*[{]$/ { in_definition = 1; print ";"; next }
in_definition { in_definition = $0 != "}"; print ""; next }

# A plain comment that stands apart is about the declarations after it, and becomes a note on the first of them.
/^(  )?\/\/ / && (follows_gap || remark) && !/NOLINT|IWYU/ { sub(/ *\/\//, ""); remark = remark $0; print ""; next }
remark && !/^ *(\/\/|$)/ { $0 = "/** \\note" remark " */" $0; remark = "" }
{ follows_gap = $0 == "" }

# What a class gets from an internal base is shown as its own.
function rebase(base, public_base, members) {
  sub(": public detail::" base "(<.*>)? [{]", public_base " { public: " members)
}
function callback(name, parameter) {
  return "/** There is one for each type that the class declares. */ virtual void " name "(context\\& ctx, " parameter ");"
}
{
  rebase("reads", ": public virtual handler", callback("on_read", "Messages message"))
  rebase("writes", ": public virtual handler", callback("on_write", "Messages message"))
  rebase("observes", ": public virtual handler", callback("on_event", "const Events\\& event"))
  rebase("activity_watch", ": public handler", "")
  rebase("channel_claim", "",
         "explicit operator bool() const noexcept; const sluice::channel\\& channel() const noexcept; void release() noexcept;")
  print
}
