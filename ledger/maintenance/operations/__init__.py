"""Operations that look after a clone and its fleet."""
